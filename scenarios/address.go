package scenarios

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// checkURL accepts an empty text, or a URL with a host and one of the schemes.
func checkURL(key, text string, schemes ...string) error {
	if text == "" {
		return nil
	}
	u, err := url.Parse(strings.ReplaceAll(text, requestID, "id"))
	switch {
	case err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme):
		return fmt.Errorf("%s %q is not a URL such as %s://127.0.0.1:8080; it must start with %s:// and name a host",
			key, text, schemes[0], strings.Join(schemes, ":// or "))
	case (u.Port() != "" || u.Scheme == "tcp") && !isPort(u.Port(), 1):
		return fmt.Errorf("%s %q needs a port from 1 to 65535", key, text)
	}
	return nil
}

// checkPathOrURL accepts a path, which starts from the target, or a whole URL.
func checkPathOrURL(key, text string) error {
	if !isPath(text) {
		if !strings.Contains(text, "://") {
			return fmt.Errorf("%s %q is neither a path, which starts with /, nor a URL, which starts with http:// or https://", key, text)
		}
		return checkURL(key, text, "http", "https")
	}
	if _, err := url.ParseRequestURI(text); err != nil {
		return fmt.Errorf("%s %q is not a valid path; write a literal %% as %%25", key, text)
	}
	return nil
}

func isPath(text string) bool { return strings.HasPrefix(text, "/") }

func isHostPort(text string, lowestPort uint64) bool {
	_, port, err := net.SplitHostPort(text)
	return err == nil && isPort(port, lowestPort)
}

func isPort(text string, lowest uint64) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port >= lowest
}

func checkHeaders(headers map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("headers: %q is not a header name", name)
		}
		if !httpguts.ValidHeaderFieldValue(headers[name]) {
			return fmt.Errorf("headers: %s holds a line break or a control character", name)
		}
	}
	return nil
}
