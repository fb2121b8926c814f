package peers

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/chaos/chaos/faultproxy"
)

func echoMessages(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{Subprotocols: []string{"echo"}}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	for err == nil {
		kind, message, readErr := conn.ReadMessage()
		if err = readErr; err == nil {
			err = conn.WriteMessage(kind, message)
		}
	}
}

func dialWebSocket(t *testing.T, proxy *faultproxy.Proxy) (*websocket.Conn, *http.Response, error) {
	dialer := websocket.Dialer{Subprotocols: []string{"echo"}}
	if authority := proxy.Authority(); authority != nil {
		dialer.TLSClientConfig = &tls.Config{RootCAs: authority.Pool()}
	}
	return dialer.DialContext(patient(t), strings.Replace(proxy.URL(), "http", "ws", 1), nil)
}

// openWebSocket returns a connection that has carried one message each way.
func openWebSocket(t *testing.T, proxy *faultproxy.Proxy) *websocket.Conn {
	t.Helper()
	conn, _, err := dialWebSocket(t, proxy)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetReadDeadline(time.Now().Add(30*time.Second)))
	must(t, exchange(conn, []byte("hello")))
	return conn
}

func exchange(conn *websocket.Conn, message []byte) error {
	if err := conn.WriteMessage(websocket.BinaryMessage, message); err != nil {
		return err
	}
	_, got, err := conn.ReadMessage()
	if err == nil && !bytes.Equal(got, message) {
		return errors.New("a message came back altered")
	}
	return err
}

func TestWebSocket(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(echoMessages))
	defer server.Close()
	plain := start(t, faultproxy.Config{Upstream: server.URL})
	secure := start(t, faultproxy.Config{Upstream: server.URL, TLS: &faultproxy.TLS{}})

	for scheme, proxy := range map[string]*faultproxy.Proxy{"ws": plain, "wss": secure} {
		t.Run(scheme+" carries messages and the close under changing faults", func(t *testing.T) {
			conn := openWebSocket(t, proxy)
			churn(t, proxy)
			for i := range 30 {
				must(t, exchange(conn, noise(i*5000)))
			}
			must(t, conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4000, "")))
			if _, _, err := conn.ReadMessage(); !websocket.IsCloseError(err, 4000) || conn.Subprotocol() != "echo" {
				t.Errorf("got %v with subprotocol %q, want the close code 4000 and echo", err, conn.Subprotocol())
			}
		})
	}

	t.Run("an error answers the handshake", func(t *testing.T) {
		inject(t, plain, faultproxy.Fault{Error: &faultproxy.Reply{Status: 503}})
		if _, response, err := dialWebSocket(t, plain); !errors.Is(err, websocket.ErrBadHandshake) || response.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("got %v, %v; want a 503", response, err)
		}
	})

	t.Run("hang reaches an open socket", func(t *testing.T) {
		conn := openWebSocket(t, plain)
		inject(t, plain, faultproxy.Fault{Hang: true})
		must(t, conn.SetReadDeadline(time.Now().Add(brief)))
		if err := exchange(conn, []byte("held")); !os.IsTimeout(err) {
			t.Errorf("got %v, want a timeout", err)
		}
	})

	t.Run("a reset reaches an open socket", func(t *testing.T) {
		conn := openWebSocket(t, plain)
		inject(t, plain, faultproxy.Fault{Drop: faultproxy.Reset})
		if err := exchange(conn, []byte("lost")); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("got %v, want a reset", err)
		}
	})
}
