// Package secret says what is a secret, and hides it.
//
// A secret is known by the name that it is given under, or by its place in a URL. A Set learns the
// values, and then hides them wherever else they turn up.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands for a secret in text. Where the length must stay, each of its bytes is maskByte.
const (
	Hidden   = "[hidden]"
	maskByte = 'X'
)

var (
	// passwordWords make a secret of a name wherever they stand in it, unless it ends in one of aboutWords.
	passwordWords = strings.Fields("password passwords passwd passphrase secret secrets credential credentials")
	aboutWords    = strings.Fields(`file files path dir env var name id url uri host port type mode method
		size length len bits count command cmd helper store provider stdin fd timeout ttl prompt policy sock socket`)

	// tokenWords make a secret of a name that ends in one. tokenSuffixes do so only after another word.
	tokenWords    = strings.Fields("token jwt apikey authorization sshpass")
	tokenSuffixes = strings.Fields("key auth pwd pass pat sig signature")
	// harmlessPrefixes turn those into the terms of language models, databases, fabrics and compilers.
	harmlessPrefixes = strings.Fields(`no use per max min num first last next start end stop bos eos pad unk sep cls mask
		sort partition primary foreign group hash shard cache row join public pub p q l r
		forward backward single multi one two second warmup`)

	switchValues = strings.Fields("true false yes no on off none null auto")
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	nameWord = pattern(`[A-Z][a-z]+|[A-Z]+|[a-z]+`)
	// A quantity is a short count, a size or a measurement, with its unit.
	quantity    = pattern(`^(\d{1,5}|\d*\.\d+(e[-+]?\d+)?)([kKMGT]i?B?|[mun]?s|%)?$`)
	smallNumber = pattern(`^\d{1,3}$`)
)

// Is reports whether a variable, parameter, option or header of that name holds a secret.
func Is(name, value string) bool {
	if value == "" || !mayHold(name) {
		return false
	}
	if IsHidden(value) || slices.Contains(switchValues, strings.ToLower(value)) {
		return false
	}
	words := nameWord().FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	if namesPassword(words) {
		return !smallNumber().MatchString(value)
	}
	return namesToken(words) && !quantity().MatchString(value)
}

// IsHidden reports whether a value is what hiding has left of one.
func IsHidden(value string) bool {
	isMasked := value != "" && strings.Trim(value, string(maskByte)) == ""
	return isMasked || strings.HasPrefix(value, Hidden)
}

func namesPassword(words []string) bool {
	if len(words) == 0 || words[0] == "no" || slices.Contains(aboutWords, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(passwordWords, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func namesToken(words []string) bool {
	if len(words) == 0 {
		return false
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	for _, end := range tokenWords {
		// The words may be run together, as in GHTOKEN.
		if start, found := strings.CutSuffix(last, end); found {
			return !slices.Contains(harmlessPrefixes, start) && !slices.Contains(harmlessPrefixes, before)
		}
	}
	return before != "" && slices.Contains(tokenSuffixes, last) && !slices.Contains(harmlessPrefixes, before)
}

// hints are parts of all the words and forms that mark a secret.
var hints = strings.Fields("token pass secret key cred jwt auth pwd _pat -pat sig :// curl")

// mayHold is a quick test that most text fails.
func mayHold(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}
