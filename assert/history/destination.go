package history

// Destination is an address that an intercepted service connected to.
type Destination struct {
	Service string `json:"service"`
	// Address is a host:port, or the path of a Unix socket.
	Address string `json:"address"`
	// Refused means that the address is public, and the scenario keeps the service from those.
	Refused bool `json:"refused,omitempty"`
}
