package templates

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// portVariable is the only variable from outside that reach can rule out: a sweep sets it for scripts that read it.
const portVariable = "BENCHCTL_PORT"

// modeFunction is the function whose case statement holds the modes in which a script calls itself.
const modeFunction = "main"

var plainName = regexp.MustCompile(`[\w-]+`)

// reach finds the names that shell code can come to use: functions, modes and variables that get a value.
//
// It follows every branch but these, for as long as no code that it has reached names X:
//
//	[[ -z $X ]] || ...    [[ $X ]] && ...    if [[ $X ]]; then ...    for a variable bc_*, also with == 0 or > 0
//	if declare -F X; then ...                                         until X is defined
//	X) ...                                                            for a mode of main
type reach struct {
	used    map[string]bool
	waiting map[string][]func()
	// modes holds the arms of main that need a caller.
	modes map[*syntax.CaseItem]bool
}

func newReach() *reach {
	return &reach{used: map[string]bool{}, waiting: map[string][]func(){}, modes: map[*syntax.CaseItem]bool{}}
}

// definitionOf is the name that is used once a function is known to exist.
func definitionOf(function string) string { return function + "()" }

func (r *reach) use(name string) {
	if r.used[name] {
		return
	}
	r.used[name] = true
	for _, follow := range r.waiting[name] {
		follow()
	}
}

// useAll takes every word of a text that is not yet shell code, or is code within a string.
func (r *reach) useAll(text string) {
	for _, name := range plainName.FindAllString(text, -1) {
		r.use(name)
		r.use(definitionOf(name))
	}
}

// when calls follow as soon as name is used.
func (r *reach) when(name string, follow func()) {
	if r.used[name] {
		follow()
		return
	}
	r.waiting[name] = append(r.waiting[name], follow)
}

func (r *reach) scanText(code string) error {
	file, err := parseShell("script", code)
	if err != nil {
		return err
	}
	r.scan(file.Stmts...)
	return nil
}

func (r *reach) scan(statements ...*syntax.Stmt) {
	for _, statement := range statements {
		syntax.Walk(statement, r.visit)
	}
}

// visit reports whether the node's children are to be visited now.
func (r *reach) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Lit:
		// Braces stand around the variable of a redirection.
		r.use(strings.Trim(node.Value, "{}"))
	case *syntax.FuncDecl:
		r.use(definitionOf(node.Name.Value))
		r.scan(node.Body)
		return false
	case *syntax.ParamExp:
		r.visitExpansion(node)
		return false
	case *syntax.Assign:
		r.visitAssignment(node)
		return false
	case *syntax.CallExpr:
		r.visitCodeInStrings(node)
	case *syntax.BinaryCmd:
		return !r.postponeList(node)
	case *syntax.IfClause:
		return !r.postponeThen(node)
	case *syntax.CaseItem:
		return !r.postponeMode(node)
	}
	return true
}

// visitExpansion leaves out the name of a variable that is only read.
func (r *reach) visitExpansion(expansion *syntax.ParamExp) {
	assigns := expansion.Exp != nil && strings.HasSuffix(expansion.Exp.Op.String(), "=")
	isPort := expansion.Param != nil && expansion.Param.Value == portVariable
	r.visitChildren(expansion, expansion.Param, assigns || isPort)
}

// visitAssignment leaves out a name that gets no value, and one that may only be spelt like a function.
func (r *reach) visitAssignment(assign *syntax.Assign) {
	counts := assign.Name != nil && ownVariable(assign.Name.Value) != "" && !assignsNothing(assign)
	r.visitChildren(assign, assign.Name, counts)
}

// visitChildren visits all of a node's children, or all but its name.
func (r *reach) visitChildren(parent syntax.Node, name *syntax.Lit, withName bool) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		if node == name && !withName {
			return false
		}
		return node == parent || r.visit(node)
	})
}

func assignsNothing(assign *syntax.Assign) bool {
	if assign.Value == nil || len(assign.Value.Parts) != 1 {
		return false
	}
	quoted, isQuoted := assign.Value.Parts[0].(*syntax.SglQuoted)
	return assign.Value.Lit() == "0" || isQuoted && quoted.Value == ""
}

func (r *reach) visitCodeInStrings(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	if command := call.Args[0].Lit(); command == "trap" || command == "eval" {
		var text strings.Builder
		_ = syntax.NewPrinter().Print(&text, call) // A builder takes any text.
		r.useAll(text.String())
	}
}

func (r *reach) postponeList(list *syntax.BinaryCmd) bool {
	var needed string
	switch list.Op {
	case syntax.AndStmt:
		needed = neededFor(list.X, true)
	case syntax.OrStmt:
		needed = neededFor(list.X, false)
	}
	if needed == "" {
		return false
	}
	r.when(needed, func() { r.scan(list.X, list.Y) })
	return true
}

func (r *reach) postponeThen(clause *syntax.IfClause) bool {
	if len(clause.Cond) != 1 {
		return false
	}
	needed := neededFor(clause.Cond[0], true)
	if needed == "" {
		return false
	}
	r.when(needed, func() {
		r.scan(clause.Cond...)
		r.scan(clause.Then...)
	})
	if clause.Else != nil {
		syntax.Walk(clause.Else, r.visit)
	}
	return true
}

// findModes notes the arms of a function that are named like options.
func (r *reach) findModes(function *syntax.FuncDecl) {
	for node := range syntax.Preorder(function) {
		arm, isArm := node.(*syntax.CaseItem)
		if isArm && len(arm.Patterns) == 1 {
			mode := arm.Patterns[0].Lit()
			r.modes[arm] = strings.HasPrefix(mode, "--") && plainName.FindString(mode) == mode
		}
	}
}

func (r *reach) postponeMode(arm *syntax.CaseItem) bool {
	if !r.modes[arm] {
		return false
	}
	r.when(arm.Patterns[0].Lit(), func() { r.scan(arm.Stmts...) })
	return true
}
