package traffic

import (
	"bufio"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

func TestTemplateGivesTheTextOfTheRequest(t *testing.T) {
	named := func(n string) identity { return identity{id: "id-" + n, traceparent: "trace-" + n} }
	for address, usable := range map[string]bool{
		"http://shop.test/carts/${request.id}?again=${request.id}": true,
		"http://ann:secret@shop.test/":                             true,
		"http://ann:${request.id}@shop.test/":                      false,
	} {
		spec := scenarios.HTTP{
			Request: &scenarios.Request{Method: "POST"}, Body: `{"order":"${request.id}"}`,
			Headers: map[string]string{"Idempotency-Key": "${request.id}"},
		}
		sender := describeRequest(spec, address)
		sender.pool = &connPool{scheme: "http"}
		template := sender.newTemplate(named("1"), named("2"))
		if (template != nil) != usable {
			t.Errorf("%s: got the template %v", address, template)
		}
		if template == nil {
			continue
		}
		var got strings.Builder
		writer := bufio.NewWriter(&got)
		template.write(writer, named("3"))
		if _, want := sender.written(named("3")); writer.Flush() != nil || got.String() != want || !strings.HasSuffix(want, `{"order":"id-3"}`) {
			t.Errorf("%s: got\n%s\nwant\n%s", address, &got, want)
		}
	}
}
