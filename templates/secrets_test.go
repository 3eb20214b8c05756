package templates

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"benchctl/internal/secret"
)

func printedBy(t *testing.T, code string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "bash", "-ec", code).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s from\n%s", err, out, code)
	}
	return string(out)
}

func wantConcealed(t *testing.T, code string) {
	t.Helper()
	secrets := new(secret.Set)
	secrets.LearnScript(code)
	concealed, err := Conceal(code, secrets)
	if err != nil || strings.Contains(concealed, "s3cr") {
		t.Fatalf("%s\nbecame\n%s\n(%v)", code, concealed, err)
	}
	values, _ := Secrets(secrets)
	if got, want := printedBy(t, values+concealed), printedBy(t, code); got != want {
		t.Errorf("%s\nprinted %q, want %q", concealed, got, want)
	}
}

func TestConcealedCodeDoesTheSame(t *testing.T) {
	for _, code := range []string{
		`export TOKEN=s3cr3t; echo "$TOKEN" ~/s3cr3t "a\" $HOME s3cr3t" $(echo x-s3cr3t)`,
		`PASSWORD='it'\''s s3cr3t'; echo "$PASSWORD"`,
		`export "API_KEY=a s3cr3t"; echo "$API_KEY"`,
		`echo --token s3cr3t --password='s3cr $et' # --secret s3cr9t`,
		`bash -c 'TOKEN=s3cr3t printenv TOKEN'`,
		`echo "https://me:s3cr3t@host/$HOME?token=s3cr4t&a=$1"`,
		`echo curl -u me:s3cr3t -H "Authorization: Bearer s3cr4t" -d '{"password": "s3cr5t"}'`,
		"cat <<END\ntoken=s3cr3t $HOME\nEND",
		"cat <<'END'\ntoken=s3cr3t $HOME \\ `id`\nEND",
		"cat <<-END\n\ttoken=s3cr3t\n\tEND",
	} {
		wantConcealed(t, code)
	}
}

func TestAnyValueIsConcealed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("'|\"|\\|$|$(id)|`| |\n|\t|*|#|é|;|&|%s|=|a|{{", "|")
	for range 60 {
		var value string
		for i := range 5 {
			value += pieces[random.IntN(len(pieces))]
			if i == 2 {
				value += "s3cr"
			}
		}
		wantConcealed(t, "export MY_TOKEN="+quoted(value)+`; printf '<%s>' "$MY_TOKEN" `+quoted("-x"+value+" end"))
	}
}
