package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"gopkg.in/yaml.v3"
)

// loadOpenAPI does not validate, since few documents in use would pass.
func loadOpenAPI(data []byte, path string) (*openapi3.T, error) {
	data, err := asUTF8(data)
	if err != nil {
		return nil, err
	}
	root := parseJSON(data)
	if root == nil {
		var file yaml.Node
		if err := yaml.Unmarshal(data, &file); err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
		}
		root = cmp.Or(append(file.Content, &file)...)
	}
	isSwagger := valueAt(root, "swagger") != nil
	if !isSwagger && valueAt(root, "openapi") == nil {
		return nil, errors.New("it is no OpenAPI document: it has no version under openapi or swagger")
	}
	document, err := resolve(data, path, isSwagger)
	if err == nil {
		return document, nil
	}
	// Generated documents often have a bad reference, which their user cannot mend and most requests do not need.
	unlinkNeedless(root, root, false)
	if data, marshalErr := yaml.Marshal(root); marshalErr == nil {
		if document, _ := resolve(data, path, isSwagger); document != nil {
			return document, nil
		}
	}
	return nil, err
}

// valueAt follows keys through mappings, and returns nil if one is missing.
func valueAt(n *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return n
	}
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == keys[0] {
			return valueAt(n.Content[i+1], keys[1:]...)
		}
	}
	return nil
}

// unlinkNeedless disables the references in responses, and those to a schema that the document does not have.
func unlinkNeedless(root, n *yaml.Node, inResponses bool) {
	for i, child := range n.Content {
		key := &yaml.Node{}
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			key = n.Content[i-1]
		}
		if key.Value == "$ref" && (inResponses || isMissingSchema(root, child.Value)) {
			key.Value = "x-ref"
		}
		unlinkNeedless(root, child, inResponses || key.Value == "responses")
	}
}

var schemaReference = regexp.MustCompile(`^#/((?:components/schemas|definitions)/[^/~%]+)$`)

func isMissingSchema(root *yaml.Node, reference string) bool {
	found := schemaReference.FindStringSubmatch(reference)
	return found != nil && valueAt(root, strings.Split(found[1], "/")...) == nil
}

func resolve(data []byte, path string, isSwagger bool) (*openapi3.T, error) {
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, location *url.URL) ([]byte, error) {
		if path == "" || location.Scheme != "" || location.Host != "" {
			return nil, fmt.Errorf("it refers to %s, which chaos does not fetch; bundle the document into one file", location.Redacted())
		}
		data, err := ReadFile(filepath.FromSlash(location.Path))
		if err != nil {
			return nil, err
		}
		return asUTF8(data)
	}
	location := &url.URL{Path: filepath.ToSlash(path)}
	if !isSwagger {
		return loader.LoadFromDataWithPath(data, location)
	}
	var old openapi2.T
	if err := openapi2.UnmarshalFromData(data, &old); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3WithLoader(&old, loader, location)
}
