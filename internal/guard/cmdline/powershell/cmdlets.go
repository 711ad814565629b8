package powershell

import (
	"fmt"
	"slices"
	"strings"
)

// Cmdlet is one of PowerShell's own commands, as far as it is known here.
type Cmdlet struct {
	// Names are its name and its aliases, in lower case.
	Names string
	// Twin is the Unix command that does the same to the same paths.
	Twin string
	// parameters are those that it may be given. "name=" takes a value, and "name/" a path.
	parameters string
	// positions are the parameters that its unnamed arguments fill. The last takes all that are left.
	positions string
}

const (
	paths   = " path/ literalpath/ "
	filters = " filter= include= exclude= "
	writing = " value= encoding= nonewline force "
	shaping = " property= autosize wrap hidetableheaders groupby= "
)

var cmdlets = [...]Cmdlet{
	{"get-content gc cat type", "cat", paths + "raw totalcount= first= head= tail= last= encoding= force", "path"},
	{"get-filehash", "cat", paths + "algorithm=", "path algorithm"},
	{"import-csv ipcsv", "cat", paths + "delimiter= encoding= header=", "path delimiter"},
	{"select-string sls", "cat", paths + "pattern= simplematch casesensitive notmatch allmatches list quiet raw context= encoding= include= exclude=", "pattern path"},
	{"get-childitem gci ls dir", "ls", paths + filters + "recurse depth= force name file directory hidden", "path filter"},
	{"get-item gi", "stat", paths + "force", "path"},
	{"test-path", "test", paths + "pathtype=", "path"},
	{"resolve-path rvpa", "realpath", paths + "relative", "path"},
	{"set-location sl cd chdir", "cd", paths, "path"},

	{"remove-item ri rm del erase rd rmdir", "rm", paths + filters + "recurse force", "path"},
	{"copy-item cpi cp copy", "cp", paths + "destination/ recurse force", "path destination"},
	{"move-item mi mv move", "mv", paths + "destination/ force", "path destination"},
	{"mkdir md", "mkdir", "path/ force", "path"},
	{"new-item ni", "tee", "path/ itemtype= value= force", "path"},
	{"set-content", "tee", paths + writing, "path value"},
	{"add-content ac", "tee", paths + writing, "path value"},
	{"clear-content clc", "tee", paths + "force", "path"},
	{"out-file", "tee", "filepath/ append width=" + paths + writing, "filepath encoding"},
	{"tee-object tee", "tee", "filepath/ append" + paths, "filepath"},
	{"invoke-webrequest iwr wget", "curl", "uri= method= body= contenttype= usebasicparsing timeoutsec= outfile/", "uri"},
	{"invoke-restmethod irm", "curl", "uri= method= body= contenttype= usebasicparsing timeoutsec= outfile/", "uri"},

	{"get-location gl pwd", "pwd", "", ""},
	{"write-output write echo", "echo", "inputobject=", "inputobject"},
	{"write-host", "echo", "object= nonewline foregroundcolor=", "object"},
	{"start-sleep sleep", "sleep", "seconds= milliseconds=", "seconds"},
	{"get-date", "true", "format= uformat=", ""},
	{"select-object select", "true", "property= first= last= skip= unique expandproperty= index=", "property"},
	{"where-object where ?", "true", "property= value= eq ne gt ge lt le like notlike match notmatch", "property value"},
	{"foreach-object foreach %", "true", "", ""}, // a name in place of a block would call that method
	{"sort-object sort", "true", "property= descending unique", "property"},
	{"group-object group", "true", "property= noelement", "property"},
	{"measure-object measure", "true", "property= line word character sum average maximum minimum", "property"},
	{"format-table ft", "true", shaping, "property"},
	{"format-list fl", "true", shaping, "property"},
	{"out-string", "true", "stream width=", ""},
	{"out-null", "true", "", ""},
	{"convertfrom-json", "true", "depth= ashashtable", ""},
	{"convertto-json", "true", "depth= compress", ""},
}

// Lookup finds a cmdlet by any of its names, with or without its module's in front.
func Lookup(name string) (Cmdlet, bool) {
	name = strings.ToLower(name)
	if module, rest, found := strings.Cut(name, `\`); found && strings.HasPrefix(module, "microsoft.powershell.") {
		name = rest
	}
	at := slices.IndexFunc(cmdlets[:], func(c Cmdlet) bool { return slices.Contains(strings.Fields(c.Names), name) })
	if at < 0 {
		return Cmdlet{}, false
	}
	return cmdlets[at], true
}

// Name is the one that is not an alias.
func (c Cmdlet) Name() string { return strings.Fields(c.Names)[0] }

// Takes reports whether it has a parameter for a path with this name.
func (c Cmdlet) Takes(name string) bool {
	return slices.Contains(strings.Fields(c.parameters), name+"/")
}

// Bound holds the values of the parameters that a call sets, by their whole names.
type Bound map[string][]string

// Has reports whether a parameter was given.
func (b Bound) Has(name string) bool {
	_, given := b[name]
	return given
}

// Bind gives each argument to its parameter, as PowerShell would.
func (c Cmdlet) Bind(args []Arg) (Bound, error) {
	bound := Bound{}
	var unnamed []Arg
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.Values == nil && c.Twin == "true":
			continue
		case arg.Values == nil:
			return nil, fmt.Errorf("it gives %s a script block", c.Name())
		case !isParameter(arg):
			unnamed = append(unnamed, arg)
			continue
		}
		name, valued := c.parameter(strings.ToLower(arg.Values[0][1:]))
		if name == "" || len(arg.Values) > 1 || valued && (i+1 == len(args) || args[i+1].Values == nil || isParameter(args[i+1])) {
			return nil, fmt.Errorf("it gives %s the parameter %s", c.Name(), arg.Values[0])
		}
		bound[name] = nil
		if valued {
			i++
			bound[name] = args[i].Values
		}
	}
	positions := slices.DeleteFunc(strings.Fields(c.positions), func(name string) bool {
		return bound.Has(name) || strings.HasSuffix(name, "path") && (bound.Has("literalpath") || bound.Has("path"))
	})
	for i, arg := range unnamed {
		if len(positions) == 0 {
			return nil, fmt.Errorf("it gives %s the argument %s", c.Name(), arg.Values[0])
		}
		name := positions[min(i, len(positions)-1)]
		bound[name] = append(bound[name], arg.Values...)
	}
	return bound, nil
}

func isParameter(arg Arg) bool {
	text := arg.Values[0]
	return !arg.Quoted && len(text) > 1 && text[0] == '-' && (text[1] < '0' || text[1] > '9')
}

// parameter gives the whole name of one that may be cut short. Under three letters it could be an alias of another.
func (c Cmdlet) parameter(written string) (name string, valued bool) {
	switch written {
	case "r":
		written = "recurse"
	case "ea":
		written = "erroraction"
	}
	var found []string
	for _, parameter := range append(strings.Fields(c.parameters), "erroraction=") {
		name := strings.TrimRight(parameter, "=/")
		if name == written {
			return name, name != parameter
		}
		if len(written) >= 3 && strings.HasPrefix(name, written) {
			found = append(found, parameter)
		}
	}
	if len(found) != 1 {
		return "", false
	}
	name = strings.TrimRight(found[0], "=/")
	return name, name != found[0]
}
