// Package yamlfile decodes users' YAML strictly, with file and line in every error.
package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"benchctl/internal/textfile"
)

// Limits on a file, far above what people write.
const (
	MaxBytes = 8 << 20
	MaxDepth = 64
	// MaxAliased bounds the values that aliases add to a document.
	MaxAliased = 50_000
)

// File is one parsed YAML document.
type File struct {
	Name string
	Root ast.Node
}

// Read parses the file at path.
func Read(path string) (*File, error) {
	data, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses data, which errors will call name. Root is nil if it holds only comments.
func Parse(name string, data []byte) (*File, error) {
	file := &File{Name: name}
	text := withPlainSpaces(string(data))
	tokens := lexer.Tokenize(text)
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > MaxDepth {
			return nil, fmt.Errorf("%s:%d: nested deeper than %d levels", name, t.Position.Line, MaxDepth)
		}
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, file.explainSyntax(err, text)
	}
	for _, doc := range parsed.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if file.Root != nil {
			return nil, file.errorAt(doc.Body, errors.New("a second document; put each in its own file"))
		}
		file.Root = doc.Body
	}
	return file, nil
}

// Decode fills target, whose fields are named by their json tags. Keys match
// in any letter case, and an unknown one is an error. A scalar decodes to a
// string, or through UnmarshalText, exactly as it was written; one value is
// accepted where a list is wanted.
func (f *File) Decode(target any) error {
	if f.Root == nil {
		return nil
	}
	fitter := fitter{file: f, anchors: map[string]ast.Node{}, room: MaxAliased}
	ast.Walk(&fitter, f.Root)
	root, err := fitter.fit(f.Root, reflect.TypeOf(target), 0)
	if err != nil {
		return err
	}
	return f.locate(yaml.NodeToValue(root, target))
}

// Has reports whether the document has a top-level key.
func (f *File) Has(key string) bool { return f.Root != nil && child(f.Root, key) != nil }

// Line is the line of the value reached by path, whose steps are keys and list
// indexes, or that of its nearest ancestor that exists.
func (f *File) Line(path ...any) int {
	node := f.Root
	if node == nil {
		return 1
	}
	for _, step := range path {
		next := child(node, fmt.Sprint(step))
		if next == nil {
			break
		}
		node = next
	}
	return node.GetToken().Position.Line
}

// At prefixes err with the file's name and the Line of path.
func (f *File) At(err error, path ...any) error {
	return fmt.Errorf("%s:%d: %w", f.Name, f.Line(path...), err)
}

func child(node ast.Node, step string) ast.Node {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return child(node.Value, step)
	case *ast.MappingValueNode:
		return child(node.Value, step)
	case *ast.MappingNode:
		for _, entry := range node.Values {
			if canonical(entry.Key.GetToken().Value) == canonical(step) {
				return entry
			}
		}
	case *ast.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Values) {
			return node.Values[i]
		}
	}
	return nil
}

func (f *File) errorAt(node ast.Node, err error) error {
	return fmt.Errorf("%s:%d: %w", f.Name, node.GetToken().Position.Line, err)
}

// explainSyntax words the common slips, for which the library's messages miss the cause.
func (f *File) explainSyntax(err error, text string) error {
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return f.locate(err)
	}
	number, lines := located.GetToken().Position.Line, strings.Split(text, "\n")
	if number < 1 || number > len(lines) {
		return f.locate(err)
	}
	switch line := strings.TrimLeft(lines[number-1], " "); {
	case strings.HasPrefix(line, "```"):
		return fmt.Errorf("%s:%d: this line is Markdown's, not YAML; remove the lines of backticks", f.Name, number)
	case strings.HasPrefix(line, "\t"):
		return fmt.Errorf("%s:%d: YAML is indented with spaces, and this line has a tab", f.Name, number)
	}
	return f.locate(err)
}

func (f *File) locate(err error) error {
	if err == nil {
		return nil
	}
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return fmt.Errorf("%s:%d: %s", f.Name, located.GetToken().Position.Line, located.GetMessage())
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}
