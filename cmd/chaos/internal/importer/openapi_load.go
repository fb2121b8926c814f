package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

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
	var version struct{ OpenAPI, Swagger string }
	if json.Valid(data) {
		_ = json.Unmarshal(data, &version) // Without a version it is refused below.
	} else if err := yaml.Unmarshal(data, &version); err != nil && !errors.As(err, new(*yaml.TypeError)) {
		return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
	}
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
	switch {
	case version.OpenAPI != "":
		return loader.LoadFromDataWithPath(data, location)
	case version.Swagger != "":
		var old openapi2.T
		if err := openapi2.UnmarshalFromData(data, &old); err != nil {
			return nil, err
		}
		return openapi2conv.ToV3WithLoader(&old, loader, location)
	}
	return nil, errors.New("it is no OpenAPI document: it has no version under openapi or swagger")
}
