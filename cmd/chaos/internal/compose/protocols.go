package compose

import (
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/chaos/chaos/cmd/chaos/internal/wellknown"
)

// upstreamScheme is tcp where nothing tells the protocol, since that passes any.
func upstreamScheme(scheme string, service types.ServiceConfig, port int) string {
	if p := wellknown.OfScheme(scheme); p.Upstream != "" {
		return p.Upstream
	}
	if p := wellknown.OfImage(service.Image); p.Port == port {
		return p.Upstream
	}
	return "tcp"
}

// portOf is the port that is written, or else the scheme's, or else 0.
func portOf(written, scheme string) int {
	if port, err := strconv.Atoi(written); err == nil {
		return port
	}
	return wellknown.OfScheme(scheme).Port
}

// usualPort is the one that others would call the service on, or 0.
func usualPort(service types.ServiceConfig) int {
	ports, ofImage := declaredPorts(service), wellknown.OfImage(service.Image).Port
	if len(ports) == 0 || slices.Contains(ports, ofImage) {
		return ofImage
	}
	return ports[0]
}
