//go:build !linux

package ports

import "net"

func stopListening(*net.TCPListener) {}
