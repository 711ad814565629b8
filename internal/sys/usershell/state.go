package usershell

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/sys/filepath"
)

// State is what lasts from one of an agent's commands to the next. The zero value has no profile.
type State struct {
	Loader *Loader

	mu sync.Mutex
	// approved is what commands that the user approved have exported. What the others
	// exported is in confined, and never reaches a command outside the sandbox.
	approved, confined changes
}

// changes holds the values of variables. Nil stands for one that was unset.
type changes map[string]*string

// Fork gives a state that starts as this one is, and goes its own way.
func (s *State) Fork() *State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &State{Loader: s.Loader, approved: maps.Clone(s.approved), confined: maps.Clone(s.confined)}
}

// Profile waits for the user's profile. A nil state has an empty one.
func (s *State) Profile(ctx context.Context) *Profile {
	profile, ready := s.Ready()
	if ready {
		return profile
	}
	select {
	case <-s.Loader.done:
		return s.Loader.profile
	case <-ctx.Done():
		return profile
	}
}

// Ready gives the profile if that takes no waiting, and otherwise an empty one.
func (s *State) Ready() (profile *Profile, ready bool) {
	if s == nil || s.Loader == nil {
		return &Profile{}, true
	}
	s.Loader.Start()
	select {
	case <-s.Loader.done:
		return s.Loader.profile, true
	default:
		return &Profile{}, false
	}
}

// Path lists what the profile and approved commands have put on PATH.
func (s *State) Path(ctx context.Context) []string {
	if s == nil {
		return nil
	}
	added := s.Profile(ctx).Path
	s.mu.Lock()
	defer s.mu.Unlock()
	exported, _ := s.approved.get("PATH")
	return slices.Concat(added, filepath.SplitList(exported))
}

// deactivate stands in for the function that a Python environment defined in an earlier command.
const deactivate = `deactivate() { local bin=$VIRTUAL_ENV/bin:; PATH=${PATH//"$bin"/}; unset VIRTUAL_ENV VIRTUAL_ENV_PROMPT; }` + "\n"

// SetUp gives the script that prepares a shell for a line. Withhold picks the user's variables that it must not get.
func (s *State) SetUp(profile *Profile, line string, sandboxed bool, withhold func(variable string) bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var script strings.Builder
	profile.setUp(&script, line, withhold)
	s.approved.apply(&script, withhold)
	if sandboxed {
		s.confined.apply(&script, func(string) bool { return false })
	}
	if sandboxed && !IsPowerShell() {
		script.WriteString(addJavaProxy)
	}
	if strings.Contains(line, "deactivate") && !IsPowerShell() {
		script.WriteString(deactivate)
	}
	return script.String()
}

func (c changes) apply(script *strings.Builder, withhold func(variable string) bool) {
	unset, export, quote := "unset %s\n", "export %s=%s\n", Quote
	if IsPowerShell() {
		unset = "$env:%s = $null\n"
		export = "$env:%s = %s\n"
		quote = QuotePowerShell
	}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		switch value := c[name]; {
		case value == nil && !withhold(name+"="):
			fmt.Fprintf(script, unset, name)
		case value != nil && !withhold(name+"="+*value):
			fmt.Fprintf(script, export, name, quote(*value))
		}
	}
}

// No program can start with a longer variable than mostInOne, on Linux. mostInAll leaves room for its arguments.
const mostInOne, mostInAll = 128 << 10, 512 << 10

// Keep records what a command changed, given the output of "export -p" before and after it.
// It lists what was set, as NAME=VALUE, and the names of what was too large to keep.
func (s *State) Keep(before, after string, approved bool) (set, tooLarge []string) {
	if before == after {
		return nil, nil
	}
	changed := difference(exported(before), exported(after))
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := &s.confined
	if approved {
		kept = &s.approved
	}
	if *kept == nil {
		*kept = changes{}
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if value := changed[name]; value != nil {
			variable := name + "=" + *value
			set = append(set, variable)
			if len(variable) >= mostInOne || len(variable)+s.approved.size()+s.confined.size() > mostInAll {
				tooLarge = append(tooLarge, name)
				continue
			}
		}
		delete(s.confined, name)
		(*kept)[name] = changed[name]
	}
	return set, tooLarge
}

func (c changes) size() (bytes int) {
	for name, value := range c {
		if value != nil {
			bytes += len(name) + len(*value)
		}
	}
	return bytes
}

// InSandbox gives a variable that any command has exported.
func (s *State) InSandbox(name string) (value string, set bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, set := s.confined.get(name); set {
		return value, true
	}
	return s.approved.get(name)
}

func (c changes) get(name string) (string, bool) {
	value, set := c[name]
	if value == nil {
		return "", set
	}
	return *value, true
}

// Confined names the variables that only sandboxed commands get.
func (s *State) Confined() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.confined))
}

func difference(before, after map[string]string) changes {
	changed := changes{}
	for name := range before {
		if _, kept := after[name]; !kept {
			changed[name] = nil
		}
	}
	for name, value := range after {
		if old, had := before[name]; !had || old != value {
			value = strings.ReplaceAll(value, before[JavaProxy], "") // the next command has a proxy of its own
			changed[name] = &value
		}
	}
	return changed
}

// exported reads the output of "export -p".
func exported(listing string) map[string]string {
	variables := map[string]string{}
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(listing)) {
		if err != nil {
			break
		}
		declaration, ok := stmt.Cmd.(*syntax.DeclClause)
		if !ok || len(declaration.Args) == 0 {
			continue
		}
		last := declaration.Args[len(declaration.Args)-1]
		if last.Name == nil || last.Naked || last.Array != nil || !lasts(last.Name.Value) {
			continue
		}
		if value, err := expand.Literal(nil, last.Value); err == nil {
			variables[last.Name.Value] = value
		}
	}
	return variables
}

// lasts is false of the shell's own variables. Some would have it read a line otherwise than the gate did.
func lasts(name string) bool {
	const own = "_ CDPATH COLUMNS ENV GLOBIGNORE HOME IFS LINES OLDPWD POSIXLY_CORRECT PROMPT_COMMAND PS1 PS2 PS4 PWD SHELLOPTS SHLVL"
	return syntax.ValidName(name) && !strings.HasPrefix(name, "BASH") && !slices.Contains(strings.Fields(own), name)
}
