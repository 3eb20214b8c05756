package main

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const suiteWithSecrets = `
stacks:
  - name: mine
    env: {HF_TOKEN: stack-s3cr3t}
    hooks: {before_case: 'echo --password hook-s3cr3t'}
builds:
  - {name: fetched, get: {url: "%[1]s/source?token=source-s3cr3t"}, build: [env]}
  - {name: missing, get: {url: "%[1]s/missing?token=missing-s3cr3t"}, build: [env]}
recipes: [{name: show, command: env}]
runs: [{recipes: show, build: fetched}, {recipes: show, build: missing}]
reports: [{url: "%[1]s/report?token=report-s3cr3t"}]
`

func TestASuitesSecretsReachOnlyTheirServers(t *testing.T) {
	var posted atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.String() {
		case "/source?token=source-s3cr3t":
			fmt.Fprintln(w, "a source")
		case "/report?token=report-s3cr3t":
			body, _ := io.ReadAll(r.Body)
			posted.Store(string(body))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	dir, path := t.TempDir(), filepath.Join(t.TempDir(), "suite.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, suiteWithSecrets, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	var out, progress strings.Builder
	run(t.Context(), []string{"submit", path, "--scheduler", "local", "--store", dir, "--detach"}, &out, &progress)
	run(t.Context(), []string{"wait", "--store", dir}, &out, &progress)

	body, _ := posted.Load().(string)
	if !strings.Contains(body, "/missing?token=[hidden] answered 404") || !strings.Contains(body, `"succeeded"`) {
		t.Fatalf("the server got %q after\n%s%s", body, &progress, &out)
	}
	if shown := body + out.String() + progress.String(); strings.Contains(shown, "s3cr3t") {
		t.Errorf("a secret is in\n%s", shown)
	}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o044 == 0 {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(string(text), "s3cr3t") {
			t.Errorf("other users can read a secret in %s", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
