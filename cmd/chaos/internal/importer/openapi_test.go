package importer

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const shopAPI = `
openapi: 3.1.0
servers: [{url: "https://{region}.shop.test/{v}/", variables: {region: {default: eu}, v: {default: v2}}}]
security: [{bearer: []}]
paths:
  /products:
    get:
      operationId: a
      security: []
      parameters:
        - {name: tag, in: query, required: true, example: [green tea, "${env.HOME}"]}
        - {name: ids, in: query, required: true, explode: false, example: [1, 12345678901]}
        - {name: filter, in: query, required: true, style: deepObject, example: {since: 2024-02-01}}
        - {name: page, in: query, example: 3}
        - {name: X-Shop, in: header, required: true, schema: {enum: [main, outlet]}}
        - {name: api_key, in: query, required: true, example: real-key-left-in-the-docs}
  /products/{sku}:
    parameters: [{name: sku, in: path, required: true, examples: {one: {value: a/b}}}]
    get: {operationId: b}
    delete: {operationId: remove}
  /orders/{id}:
    get: {operationId: c, parameters: [{name: id, in: path, required: true, schema: {type: integer, minimum: 5}}]}
  /logout: {get: {}}
  /old: {get: {deprecated: true}}
  /events: {get: {responses: {"200": {content: {text/event-stream: {}}}}}}
  /orders:
    post:
      operationId: order
      security: [{}]
      parameters: [{name: Idempotency-Key, in: header}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer}}
  schemas:
    Order:
      allOf:
        - {required: [id, zip], properties: {id: {readOnly: true}, zip: {example: "01234"}, note: {type: string}}}
        - required: [items, parent, password]
          properties:
            items: {type: array, items: {type: integer, exclusiveMinimum: 1}}
            parent: {$ref: "#/components/schemas/Order"}
            password: {example: hunter22}
`

func fromOpenAPI(t *testing.T, document string, options OpenAPIOptions) *Traffic {
	t.Helper()
	traffic, err := OpenAPI([]byte(document), options)
	if err != nil {
		t.Fatal(err)
	}
	return traffic
}

func TestOpenAPISendsReadsWithTheirExamples(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shopAPI)
	for _, document := range []string{shopAPI, "\ufeff" + strings.ReplaceAll(shopAPI, "\n", "\r\n"), wide} {
		traffic := fromOpenAPI(t, document, OpenAPIOptions{})
		wantLines(t, loaded(t, traffic),
			"GET /v2/products?tag=green%20tea&tag=%24%7Benv.HOME%7D&ids=1%2C12345678901&filter%5Bsince%5D=2024-02-01&api_key=<API_KEY> [X-Shop: main]",
			"GET /v2/products/a%2Fb [Authorization: Bearer <API_TOKEN>]")
		wantIn(t, traffic.Summary(), "Took 2 of the document's 8", "3 that may change something", "GET /logout", "deprecated: GET /old",
			"no example of a required value: GET /orders/{id}", "stream of events", "Set API_KEY, API_TOKEN.")
	}
}

func TestOpenAPISendsWritesOnlyWhenPicked(t *testing.T) {
	traffic := fromOpenAPI(t, shopAPI, OpenAPIOptions{BasePath: "/api", Operations: []string{"order", "/products/*", "post /orders"}})
	wantLines(t, loaded(t, traffic),
		"GET /api/products/a%2Fb [Authorization: Bearer <API_TOKEN>]",
		`POST /api/orders [Idempotency-Key: ${request.id}] {"items":[2],"parent":null,"password":"<PASSWORD>","zip":"01234"}`)
	wantIn(t, traffic.Summary(), "POST /orders has no example of its body")

	_, err := OpenAPI([]byte(shopAPI), OpenAPIOptions{Operations: []string{"ordr"}})
	wantIn(t, fmt.Sprint(err), `no operation is "ordr"`)
}

func TestOpenAPIKeepsTheReadsThatTheServiceAnswers(t *testing.T) {
	t.Setenv("API_KEY", "")
	for token, want := range map[string]string{"": "GET /v2/orders/5", "abc": "GET /v2/orders/5 [Authorization: Bearer <API_TOKEN>]"} {
		t.Setenv("API_TOKEN", token)
		wantLines(t, loaded(t, fromOpenAPI(t, shopAPI, OpenAPIOptions{Try: func(path string, header http.Header) error {
			if path != "/v2/orders/5" || strings.TrimPrefix(header.Get("Authorization"), "Bearer ") != token {
				return errors.New("refused")
			}
			return nil
		}})), want)
	}
}

func TestOpenAPIPrefersTheReadsThatAreLikelyToCallSomething(t *testing.T) {
	document := "openapi: 3.0.0\npaths:\n  /health: {get: {}}\n"
	for i := range maxReads {
		document += fmt.Sprintf("  /api/things/%d: {get: {}}\n", i)
	}
	traffic := fromOpenAPI(t, document+"  /api/users/me: {get: {}}", OpenAPIOptions{})
	wantIn(t, traffic.Summary(), "past the first 10 reads (pick with --operation): GET /api/things/9, GET /health")
	wantIn(t, traffic.YAML, "rate: 2/s")
}

func TestSwaggerWithBadReferencesThatNoRequestNeeds(t *testing.T) {
	wantLines(t, loaded(t, fromOpenAPI(t, `{"swagger": "2.0", "basePath": "/api/v1",
		"paths": {"/users": {"get": {
			"parameters": [{"name": "q", "in": "query", "required": true, "type": "string", "default": "ann"}],
			"responses": {"200": {"$ref": "#/definitions/User"}}}}},
		"definitions": {"User": {"properties": {"team": {"$ref": "#/definitions/Gone"}}}}}`, OpenAPIOptions{})),
		"GET /api/v1/users?q=ann")
}

func TestOpenAPIFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	// A document that came from a service has no path, and must not lead to this machine's files.
	for path, reference := range map[string]string{"api.yaml": server.URL + "/id.yaml", "": "openapi_test.go"} {
		_, err := OpenAPI([]byte(`{openapi: 3.0.0, paths: {/a: {get: {parameters: [{$ref: "`+reference+`"}]}}}}`), OpenAPIOptions{Path: path})
		wantIn(t, fmt.Sprint(err), "which chaos does not fetch")
	}
}

func FuzzOpenAPI(f *testing.F) {
	f.Add(shopAPI)
	f.Add("")
	f.Add("swagger: 2.0\npaths: {/a: {get: null, post: {parameters: [null]}}, /b: null}")
	f.Fuzz(func(_ *testing.T, document string) {
		_, _ = OpenAPI([]byte(document), OpenAPIOptions{})
		_, _ = OpenAPI([]byte(document), OpenAPIOptions{Operations: []string{"POST /*"}})
	})
}
