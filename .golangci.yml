version: "2"
run:
  build-tags: [cluster, packages]
linters:
  enable: [depguard, errorlint, misspell, nilerr, unconvert]
  settings:
    depguard:
      rules:
        results-and-kernels:
          files: ["**/results/**", "**/kernels/**"]
          deny:
            - {pkg: benchctl/launcher, desc: results and kernels know nothing of launching}
            - {pkg: benchctl/schedulers, desc: results and kernels know nothing of schedulers}
            - {pkg: benchctl/recipes, desc: results and kernels know nothing of recipes}
        below-the-launcher:
          files: ["**/schedulers/**", "**/containers/**", "**/templates/**", "**/recipes/**", "**/plugins/**", "!$test"]
          deny:
            - {pkg: benchctl/launcher, desc: imports point from the launcher to the rest}
        store:
          files: ["**/results/store/*.go", "**/results/measure/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, golang.org/x/sys/unix, benchctl/results/measure, benchctl/internal]
    errcheck:
      # A bufio.Writer keeps its first error for Flush.
      exclude-functions: ["(*bufio.Writer).Write", "(*bufio.Writer).WriteString"]
    staticcheck:
      # Errors are read by people, and some end in a question.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
