package tools

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// unlisted is the help of an argument that is only accepted, and so costs no model any context.
const unlisted = "-"

// An argument is one field of a tool's input struct.
type argument struct {
	name     string
	help     string
	kind     reflect.Kind
	required bool
}

func argumentsOf(input reflect.Type) (arguments []argument) {
	for field := range input.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type.Kind() == reflect.Pointer {
			field.Type = field.Type.Elem()
		}
		arguments = append(arguments, argument{name: name, help: field.Tag.Get("help"), kind: field.Type.Kind(), required: !optional})
	}
	return arguments
}

var schemaTypes = map[reflect.Kind]string{
	reflect.String:  "string",
	reflect.Bool:    "boolean",
	reflect.Int:     "integer",
	reflect.Float64: "number",
	reflect.Slice:   "array",
}

// schemaOf keeps a schema plain. The SDK's inferred ones have union types and
// forbid extra properties, and some CLIs reject the first and add the second.
func schemaOf(t tool) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, arg := range t.arguments {
		help := cmp.Or(t.help[arg.name], arg.help)
		if help == unlisted {
			continue
		}
		property := &jsonschema.Schema{Type: schemaTypes[arg.kind], Description: help}
		if arg.kind == reflect.Slice {
			property.Items = &jsonschema.Schema{Type: "string"}
		}
		object.Properties[arg.name] = property
		object.PropertyOrder = append(object.PropertyOrder, arg.name)
		if arg.required {
			object.Required = append(object.Required, arg.name)
		}
	}
	return object
}
