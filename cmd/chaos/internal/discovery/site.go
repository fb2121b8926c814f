package discovery

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"time"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
)

// site is a port of the service.
type site struct{ address netip.AddrPort }

func (s site) url() string { return "http://" + s.address.String() }

// direct follows no redirect, since that could lead off the machine, and waits as long as traffic does by default.
var direct = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       10 * time.Second,
}

func (s site) get(ctx context.Context, path string, header http.Header) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url()+path, nil)
	if err != nil {
		return 0, nil, err
	}
	maps.Copy(request.Header, header)
	response, err := direct.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, importer.MaxSize))
	return response.StatusCode, body, err
}

func (s site) check(ctx context.Context, path string, header http.Header) error {
	status, _, err := s.get(ctx, path, header)
	if err == nil && status >= http.StatusBadRequest {
		err = fmt.Errorf("%d %s", status, http.StatusText(status))
	}
	return err
}
