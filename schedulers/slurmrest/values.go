package slurmrest

import (
	"encoding/json"
	"strings"
)

// noValue is Slurm's NO_VAL.
const noValue = 0xfffffffe

// words is a string in the older versions, and a list in the newer.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var word string
	if json.Unmarshal(data, &word) == nil {
		*w = strings.FieldsFunc(word, func(r rune) bool { return r == ',' })
		return nil
	}
	return json.Unmarshal(data, (*[]string)(w))
}

func (w words) first() string {
	if len(w) == 0 {
		return ""
	}
	return w[0]
}

// number is bare in the older versions, and wrapped in the newer. One that is unset or infinite is zero.
type number struct {
	Number float64
	Set    bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	type wrapped number
	var read wrapped
	if json.Unmarshal(data, &read.Number) == nil {
		read.Set = string(data) != "null"
	} else if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	if read.Set && read.Number >= 0 && read.Number < noValue {
		*n = number(read)
	}
	return nil
}

func (n number) int() int { return int(n.Number) }
