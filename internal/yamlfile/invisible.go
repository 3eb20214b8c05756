package yamlfile

import (
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// withPlainSpaces undoes what copying from a web page or a word processor does to a file. YAML would
// take a no-break or zero-width space for part of a key or value, where nobody can see it.
// Text in quotes or in a | or > block stays as it is, and so do line numbers.
func withPlainSpaces(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return plainSpace(r) != r }) {
		return text
	}
	var out strings.Builder
	rest := text
	for _, t := range lexer.Tokenize(text) {
		written := strings.TrimSpace(t.Origin)
		before, after, found := strings.Cut(rest, written)
		if !found {
			continue
		}
		if !isVerbatim(t) {
			written = strings.Map(plainSpace, written)
		}
		out.WriteString(strings.Map(plainSpace, before) + written)
		rest = after
	}
	return out.String() + strings.Map(plainSpace, rest)
}

func isVerbatim(t *token.Token) bool {
	isQuoted := t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	header := t.Prev
	if header != nil && header.Type == token.CommentType {
		header = header.Prev
	}
	isBlock := header != nil && (header.Type == token.LiteralType || header.Type == token.FoldedType)
	return isQuoted || isBlock
}

// plainSpace is for strings.Map: it turns any kind of space into a plain one, and drops what has no width.
func plainSpace(r rune) rune {
	switch r {
	case '\u00ad', '\u200b', '\u200e', '\u200f', '\u2060', '\ufeff':
		return -1
	}
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}
