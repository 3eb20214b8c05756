package yamlfile

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInvisibleCharactersChangeNothing(t *testing.T) {
	const clean = "name: qa \ncount: 3 # three\nargs: [a, 'b']\nenv: {A: x}\nparts:\n  - name: \"one\"\n    flag: yes\n"
	want, err := decode(clean)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	spaces := []string{" ", " ", "\u00a0", "\u202f", "\u3000", " \u200b", "\ufeff "}
	for range 500 {
		words := strings.Split(clean, " ")
		text := words[0]
		for _, word := range words[1:] {
			text += spaces[random.IntN(len(spaces))] + word
		}
		got, err := decode(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%+q: %v\n%s", text, err, diff)
		}
	}
}

func TestQuotedTextKeepsItsInvisibleCharacters(t *testing.T) {
	got, err := decode("count:\u00a01\nargs: ['a\u00a0''b', \"c\\t\u200bd\"]\nname: |\n  e\u00a0f\n")
	want := document{Count: 1, Args: []string{"a\u00a0'b", "c\t\u200bd"}, Name: "e\u00a0f\n"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nname: a\n```\n": "f.yaml:1: this line is Markdown's",
		"env:\n\tA: b\n":          "f.yaml:2: YAML is indented with spaces",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
