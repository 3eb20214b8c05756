package lsf

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// readConf gives the settings in lsf.conf, which every host of LSF has, or none.
func readConf() map[string]string {
	text, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("LSF_ENVDIR"), "/etc"), "lsf.conf"))
	settings := map[string]string{}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		name, value, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(name)] = strings.Trim(value, " \t\r\n\"")
	}
	return settings
}
