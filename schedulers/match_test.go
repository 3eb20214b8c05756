package schedulers

import "testing"

func TestFinderFollowsAnIDUntilItIsReused(t *testing.T) {
	finder := NewFinder([]Job{{ID: "7", Token: "run-1", Dir: "/runs/a"}, {Token: "run-2", Dir: "/runs/a"}})
	for _, c := range []struct{ what, id, name, dir, want string }{
		{"unchanged", "7", "run-1", "/runs/a", "run-1"},
		{"prefixed by the site", "7", "proj_run-1", "", "run-1"},
		{"renamed", "7", "mine", "/runs/a/", "run-1"},
		{"id reused", "7", "other", "/home/b", ""},
		{"id reused, directory not told", "7", "other", "", ""},
		{"submitted twice", "9", "run-1", "", "run-1"},
		{"reply lost, and prefixed", "8", "proj_run-2.x", "", "run-2"},
		{"a later job of the run", "30", "proj_run-20", "/runs/a", ""},
	} {
		if got, found := finder.Token(c.id, c.name, c.dir); got != c.want || found != (c.want != "") {
			t.Errorf("%s: got %q, want %q", c.what, got, c.want)
		}
	}
}
