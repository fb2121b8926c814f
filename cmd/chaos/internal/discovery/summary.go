package discovery

import (
	"fmt"
	"net"
	"strings"
	"text/tabwriter"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// ProxyNames lists the dependencies that can be faulted.
func (s *Service) ProxyNames() (names []string) {
	for _, p := range s.proxies(s.dir) {
		names = append(names, p.name)
	}
	return names
}

// Summary tells the user what was found, and what to do about what was left out.
func (s *Service) Summary() string {
	var out strings.Builder
	if s.Target != "" {
		fmt.Fprintf(&out, "It listens at %s.\n", s.Target)
	}
	if s.otherPorts != nil {
		fmt.Fprintf(&out, "It has other ports too: %s. To send the traffic to one of them, add --port.\n", strings.Trim(fmt.Sprint(s.otherPorts), "[]"))
	}
	if proxies := s.proxies(s.dir); len(proxies) > 0 {
		out.WriteString("It calls:\n")
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, p := range proxies {
			fmt.Fprintf(table, "  %s\t%s\n", p.name, display.Line(p.describe()))
		}
		_ = table.Flush() // a Builder takes all
	}
	for _, note := range s.notes() {
		out.WriteString(display.Line(note) + "\n")
	}
	return out.String()
}

func (p proxy) describe() string {
	switch {
	case p.Stub != nil:
		return p.InsteadOf + ", answered by a stub"
	case p.unread != nil:
		return fmt.Sprintf("%s; its calls cannot be read, because %v", p.Upstream, p.unread)
	case p.Socket != "":
		return fmt.Sprintf("%s, on the socket %s", p.protocol, p.Socket)
	}
	return p.Upstream
}

func (s *Service) notes() (notes []string) {
	for _, d := range s.found.Dependencies {
		host, _, _ := net.SplitHostPort(d.Address)
		if d.Refused {
			notes = append(notes, fmt.Sprintf("Its connection to %s was refused, because that address is public. "+
				"Add --stub %s to answer in its place, or --allow %[2]s to send it real calls.", d.Address, host))
		} else if d.Proxy.Upstream == "" && d.Problem != nil {
			notes = append(notes, fmt.Sprintf("It could not reach %s (%v).", d.Address, d.Problem))
		}
	}
	for _, name := range s.found.Unresolved {
		notes = append(notes, fmt.Sprintf("It looked up %s, which was not found. Add --stub %[1]s to answer in its place.", name))
	}
	if s.Traffic != nil {
		notes = append(notes, s.Traffic.Notes...)
	}
	if s.unset != nil {
		notes = append(notes, "Secrets on the command line are not written down. To run a scenario later, set "+strings.Join(s.unset, ", ")+".")
	}
	return notes
}
