package runner

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
)

const loopback = "127.0.0.1"

func (s *Session) bindHost() string { return cmp.Or(s.options.Bind, loopback) }

// advertised is the host at which others reach a listener on host.
func (s *Session) advertised(host string) string {
	if net.ParseIP(host).IsUnspecified() {
		host = loopback
	}
	return cmp.Or(s.options.Advertise, host)
}

// listen opens a listener at an address that may lack its host, its port or both. It returns the address to give out.
func (s *Session) listen(address string) (net.Listener, string, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, "", err
	}
	host = cmp.Or(host, s.bindHost())
	if port == "" || port == "0" {
		port, err = s.ports.Reserve(host)
		if err != nil {
			return nil, "", err
		}
	}
	address = net.JoinHostPort(host, port)
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, "", fmt.Errorf("%s is already in use; stop what listens there, or change `listen`", address)
	} else if err != nil {
		return nil, "", err
	}
	s.atClose(func() { _ = listener.Close() }) // Whatever serves it has usually closed it.
	return listener, net.JoinHostPort(s.advertised(host), port), nil
}

// direct rewrites a URL for the runner's own use, since an advertised name may resolve only inside containers.
func (s *Session) direct(address string) string {
	for _, proxy := range s.proxies {
		if proxy.listener != nil && s.options.Advertise != "" {
			host, port, _ := net.SplitHostPort(proxy.listener.Addr().String())
			if net.ParseIP(host).IsUnspecified() {
				host = loopback
			}
			address = strings.Replace(address, proxy.address, net.JoinHostPort(host, port), 1)
		}
	}
	return address
}
