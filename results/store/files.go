package store

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"benchctl/internal/wholefile"
)

// ReadJSON decodes a file.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// CreateJSON makes a file appear whole, or fails with fs.ErrExist if another launcher wrote it first.
func CreateJSON(path string, value any) error {
	return writeJSON(path, wholefile.Options{Record: true}, value)
}

// ReplaceJSON makes a file appear whole in place of any that is there.
func ReplaceJSON(path string, value any) error {
	return writeJSON(path, wholefile.Options{Record: true, Replace: true}, value)
}

// ReplaceProgram is ReplaceJSON for a script or binary.
func ReplaceProgram(path string, content io.Reader) error {
	return wholefile.Write(path, wholefile.Options{Record: true, Replace: true, Mode: 0o777}, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

func writeJSON(path string, o wholefile.Options, value any) error {
	return wholefile.Write(path, o, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// List names a directory's entries in no order. It leaves out dot files, which are writes in progress.
func List(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }), err
}
