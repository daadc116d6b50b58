package released

import (
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A stub is a package's exported API as Go declarations without bodies.
//
// apidiff compares stubs rather than the packages themselves, for two reasons. Its own
// snapshot is binary, and tied to Go's version. And it takes a type that has moved behind
// an alias into an internal package for another type, whose members it does not compare.
// A stub declares such a type in place, as the package's users see it.
type stub struct {
	pkg *types.Package
	// public gives the exported name of each type behind an alias, by "path.Name".
	public  map[string]string
	imports map[string]bool
	// names grows by the unexported types that exported declarations mention.
	names []string
	body  strings.Builder
}

func stubOf(pkg *types.Package) string {
	s := &stub{pkg: pkg, public: map[string]string{}, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		s.names = append(s.names, name)
		if moved := s.movedType(pkg.Scope().Lookup(name)); moved != nil {
			s.public[moved.Obj().Pkg().Path()+"."+moved.Obj().Name()] = name
		}
	}
	for i := 0; i < len(s.names); i++ {
		s.declare(pkg.Scope().Lookup(s.names[i]))
	}

	source := fmt.Appendf(nil, "package %s\n\n", pkg.Name())
	for _, path := range slices.Sorted(maps.Keys(s.imports)) {
		source = fmt.Appendf(source, "import %q\n", path)
	}
	source = fmt.Appendf(source, "\n%s", s.body.String())
	if formatted, err := format.Source(source); err == nil {
		return string(formatted)
	}
	return string(source) // the type checker says what is wrong with it
}

// movedType returns the type of an internal package for which object is an alias, or nil.
func (s *stub) movedType(object types.Object) *types.Named {
	if _, isType := object.(*types.TypeName); !isType {
		return nil
	}
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if !isNamed || named.Obj().Pkg() == nil || !strings.Contains(named.Obj().Pkg().Path(), "/internal/") {
		return nil
	}
	return named
}

func (s *stub) line(format string, args ...any) { fmt.Fprintf(&s.body, format+"\n", args...) }

func (s *stub) declare(object types.Object) {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		kind := s.spell(object.Type())
		if strings.HasPrefix(kind, "untyped") {
			kind = ""
		}
		s.line("const %s %s = %s", name, kind, object.Val().ExactString())
	case *types.Var:
		s.line("var %s %s", name, s.spell(object.Type()))
	case *types.Func:
		s.line("func %s%s", name, s.signature(object))
	case *types.TypeName:
		if moved := s.movedType(object); moved != nil {
			s.declareType(name, moved)
		} else if object.IsAlias() {
			s.line("type %s = %s", name, s.spell(types.Unalias(object.Type())))
		} else {
			s.declareType(name, object.Type().(*types.Named))
		}
	}
}

func (s *stub) declareType(name string, named *types.Named) {
	var parameters []string
	for parameter := range named.TypeParams().TypeParams() {
		parameters = append(parameters, parameter.String()+" "+s.spell(parameter.Constraint()))
	}
	if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
		s.line("type %s%s struct {", name, bracketed(parameters))
		s.declareFields(fields)
		s.line("}")
	} else {
		s.line("type %s%s %s", name, bracketed(parameters), s.spell(named.Underlying()))
	}

	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method := selection.Obj().(*types.Func)
		if !method.Exported() {
			continue
		}
		var arguments []string
		for parameter := range method.Signature().RecvTypeParams().TypeParams() {
			arguments = append(arguments, parameter.String())
		}
		receiver := name + bracketed(arguments)
		if ofValue.Lookup(nil, method.Name()) == nil {
			receiver = "*" + receiver
		}
		s.line("func (%s) %s%s", receiver, method.Name(), s.signature(method))
	}
}

// declareFields keeps of the unexported fields only what a user can notice: that == is not allowed.
func (s *stub) declareFields(fields *types.Struct) {
	allowsEquals := true
	for field := range fields.Fields() {
		switch {
		case field.Embedded():
			s.line("%s", s.spell(field.Type()))
		case field.Exported():
			s.line("%s %s", field.Name(), s.spell(field.Type()))
		case !types.Comparable(field.Type()):
			allowsEquals = false
		}
	}
	if !allowsEquals {
		s.line("_ func()")
	}
}

func (s *stub) signature(function *types.Func) string {
	spelled := strings.TrimPrefix(s.spell(function.Type()), "func")
	return compilersResultName.ReplaceAllString(spelled, "_")
}

// compilersResultName matches what the compiler calls an unnamed result of a function that ranges over an iterator.
var compilersResultName = regexp.MustCompile(`#rv\d+`)

// qualifiedName matches a name as spell first writes it: <path name>.Type.
var qualifiedName = regexp.MustCompile(`<([^<> ]+) (\w+)>\.(\w+)`)

// spell returns a type as the stub names it, and notes what that needs imported or declared.
func (s *stub) spell(t types.Type) string {
	qualified := types.TypeString(t, func(pkg *types.Package) string { return "<" + pkg.Path() + " " + pkg.Name() + ">" })
	return qualifiedName.ReplaceAllStringFunc(qualified, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		path, pkgName, name := parts[1], parts[2], parts[3]
		if public, found := s.public[path+"."+name]; found {
			return public
		}
		if path != s.pkg.Path() {
			s.imports[path] = true
			return pkgName + "." + name
		}
		if !slices.Contains(s.names, name) {
			s.names = append(s.names, name)
		}
		return name
	})
}

func bracketed(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}
