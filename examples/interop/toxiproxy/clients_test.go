package toxiproxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	client "github.com/Shopify/toxiproxy/v2/client"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func TestGoSuiteWithConfigFile(t *testing.T) {
	onBoth(t, func(t *testing.T, program string) {
		listen, _ := porttest.Reserve(t)
		up, config := upstream(t, echo), filepath.Join(t.TempDir(), "toxiproxy.json")
		must(t, os.WriteFile(config, fmt.Appendf(nil, `[{"name": "db", "listen": %q, "upstream": %q}]`, listen, up), 0o600))
		api := client.NewClient(serve(t, program, "-config", config))
		must(t, ping(dial(t, listen)))

		_, err := api.AddToxic(&client.ToxicOptions{ProxyName: "db", ToxicName: "cut", ToxicType: "limit_data", Toxicity: 1})
		must(t, err)
		_, err = api.Populate([]client.Proxy{{Name: "db", Listen: listen, Upstream: up, Enabled: true}})
		must(t, err)
		if err := ping(dial(t, listen)); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want the toxic to outlive populate", err)
		}

		proxies, err := api.Proxies()
		must(t, err)
		must(t, proxies["db"].Disable())
		must(t, api.ResetState())
		must(t, ping(dial(t, listen)))
		_, err = api.CreateProxy("db", listen, up)
		if refusal, ok := errors.AsType[*client.ApiError](err); !ok || refusal.Status != http.StatusConflict {
			t.Errorf("got %v, want a conflict", err)
		}
	})
}

func TestNodeSuite(t *testing.T) {
	e2e.Require(t, "node")
	if _, err := os.Stat("node/node_modules"); err != nil {
		e2e.Missing(t, "run `npm ci` in examples/interop/toxiproxy/node")
	}
	onBoth(t, func(t *testing.T, program string) {
		listen, _ := porttest.Reserve(t)
		cmd := exec.CommandContext(t.Context(), "node", "node/suite.js", serve(t, program), upstream(t, echo), listen)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
	})
}
