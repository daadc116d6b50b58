package tools

import (
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// An argument is one field of a tool's input struct.
type argument struct {
	name     string
	help     string
	required bool
	// listed is false for a name that is only accepted, and so costs no model any context.
	listed bool
}

func argumentOf(field reflect.StructField) argument {
	name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
	help := field.Tag.Get("help")
	return argument{name: name, help: help, required: !optional, listed: help != "-"}
}

func argumentsOf(input reflect.Type) (arguments []argument) {
	for field := range input.Fields() {
		arguments = append(arguments, argumentOf(field))
	}
	return arguments
}

// schemaOf keeps a schema plain. The SDK's inferred ones have union types and
// forbid extra properties, and some CLIs reject the first and add the second.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	}
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for field := range t.Fields() {
		arg := argumentOf(field)
		if !arg.listed {
			continue
		}
		property := schemaOf(field.Type)
		property.Description = arg.help
		object.Properties[arg.name] = property
		object.PropertyOrder = append(object.PropertyOrder, arg.name)
		if arg.required {
			object.Required = append(object.Required, arg.name)
		}
	}
	return object
}
