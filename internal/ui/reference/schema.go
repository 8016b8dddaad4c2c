package main

import (
	"cmp"
	"iter"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/conductor/conductor/internal/base/text"
)

// fieldComments maps each exported field of the module to its comment, which then reads well without the field's name.
func fieldComments() (map[string]string, error) {
	var r jsonschema.Reflector
	err := r.AddGoComments("github.com/conductor/conductor", ".", jsonschema.WithFullComment())
	for key, comment := range r.CommentMap {
		for _, start := range []string{key[strings.LastIndex(key, ".")+1:] + " ", "is ", "are "} {
			comment = strings.TrimPrefix(comment, start)
		}
		if comment != "" {
			r.CommentMap[key] = text.Capitalise(strings.ReplaceAll(comment, "\n", " "))
		}
	}
	return r.CommentMap, err
}

// fieldsOf yields all fields below a schema, by their paths. NAME stands for any key of a map.
func fieldsOf(s *jsonschema.Schema, above string) iter.Seq2[string, *jsonschema.Schema] {
	return func(yield func(string, *jsonschema.Schema) bool) {
		if named := s.AdditionalProperties; named != nil && named.Properties != nil {
			s = named
			above = above + "NAME."
		}
		for name, field := range s.Properties.FromOldest() {
			if !yield(above+name, field) {
				return
			}
			for path, below := range fieldsOf(field, above+name+".") {
				if !yield(path, below) {
					return
				}
			}
		}
	}
}

// typeOf names a type, with a link if it has a definition of its own.
func typeOf(s *jsonschema.Schema) string {
	var choices []string
	for _, value := range s.Enum {
		choices = append(choices, "`"+value.(string)+"`")
	}
	switch name := s.Ref[strings.LastIndex(s.Ref, "/")+1:]; {
	case name != "":
		return "[" + name + "](#" + strings.ToLower(name) + ")"
	case choices != nil:
		return strings.Join(choices, ", ")
	case s.Items != nil:
		return "list of " + typeOf(s.Items)
	}
	return cmp.Or(s.Title, s.Type)
}
