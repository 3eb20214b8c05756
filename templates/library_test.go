package templates

import (
	"strings"
	"testing"
)

func TestReachFollowsOnlyBranchesThatCanRun(t *testing.T) {
	for code, want := range map[string]bool{
		`target`:                                            true,
		`within 60 target`:                                  true,
		`trap 'cd /; target' EXIT`:                          true,
		`echo "${a:-$(target)}"`:                            true,
		`echo "no target" $target # target`:                 false,
		`[[ -z $bc_x ]] || target`:                          false,
		`[[ -z $bc_x ]] && target`:                          true,
		`[[ -z $HOME ]] || target`:                          true,
		`[[ -z $bc_x ]] || target; bc_x=yes`:                true,
		`[[ -z $bc_x ]] || target; bc_x=''; echo ${bc_x%a}`: false,
		`[[ -z $bc_x ]] || target; read -r bc_x`:            true,
		`[[ -z $bc_x ]] || target; : "${bc_x:=1}"`:          true,
		`[[ -z $bc_x || $a == 0 ]] || target`:               false,
		`[[ -z $bc_x && $a == 0 ]] || target`:               true,
		`[[ $bc_x && $a || $b ]] && target`:                 true,
		`[[ $bc_x ]] && a || target`:                        true,
		`! [[ $bc_x ]] && target`:                           true,
		`if [[ $bc_x ]]; then target; fi`:                   false,
		`if [[ $bc_x ]]; then a; else target; fi`:           true,
		`bc_x=0; ((bc_x == 0)) || target`:                   false,
		`bc_x=2; ((bc_x == 0)) || target`:                   true,
		`if declare -F f >/dev/null; then target; fi`:       false,
		`if declare -F f; then target; fi; f() { :; }`:      true,
	} {
		r := newReach()
		if err := r.scanText(code); err != nil || r.used["target"] != want {
			t.Errorf("%s reaches target: %t, want %t (%v)", code, !want, want, err)
		}
	}
}

func TestASiteTemplateKeepsTheFunctionsThatItNames(t *testing.T) {
	for override, want := range map[string]bool{"{{if eq .Number 7}}listening 80{{end}}": true, "true": false} {
		set, err := New(Overrides{"job.sh.tmpl": override})
		if err != nil {
			t.Fatal(err)
		}
		var data Library
		data.ListHosts, data.OnHosts = "hostname", `"$@"`
		library, err := set.Library(data)
		if err != nil || strings.Contains(library, "\nlistening() {") != want {
			t.Errorf("with %s, the library has the function: %t, want %t (%v)", override, !want, want, err)
		}
	}
}
