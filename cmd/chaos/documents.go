package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
)

// documentFlags name a document to take the traffic from.
type documentFlags struct {
	openAPI, har, harHost string
	operations            []string
}

func (d *documentFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&d.openAPI, "openapi", "", "send the reads of this OpenAPI `FILE`, with its examples")
	flags.StringArrayVar(&d.operations, "operation", nil, "send this `OPERATION` of the OpenAPI file in place of its reads: an operationId, or as in 'POST /carts/*'; may be repeated")
	flags.StringVar(&d.har, "har", "", "send the requests of this HAR `FILE` as a journey, without its secrets")
	flags.StringVar(&d.harHost, "har-host", "", "take the recording's requests to this `HOST`, with its port if it has one")
}

func (d *documentFlags) given() bool {
	return d.openAPI != "" || d.har != "" || d.harHost != "" || d.operations != nil
}

// traffic is nil if no document is named. The flags fill in their part of the options; targetHost may be empty.
func (d *documentFlags) traffic(options importer.OpenAPIOptions, targetHost string) (*importer.Traffic, error) {
	switch {
	case d.openAPI != "" && d.har != "":
		return nil, errors.New("give --openapi or --har, not both")
	case d.openAPI == "" && d.operations != nil:
		return nil, errors.New("--operation goes only with --openapi")
	case d.har == "" && d.harHost != "":
		return nil, errors.New("--har-host goes only with --har")
	case d.openAPI == "" && d.har == "":
		return nil, nil
	}
	path := d.openAPI + d.har
	data, err := importer.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var traffic *importer.Traffic
	if d.har != "" {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		traffic, err = importer.HAR(data, importer.HAROptions{Name: name, Host: d.harHost, Target: targetHost})
	} else {
		options.Path, options.Operations = path, d.operations
		traffic, err = importer.OpenAPI(data, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return traffic, nil
}
