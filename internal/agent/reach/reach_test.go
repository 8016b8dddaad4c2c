package reach

import (
	"net/netip"
	"testing"

	"github.com/conductor/conductor/internal/base/hosts"
)

func TestWhereAnAddressLeads(t *testing.T) {
	links := []link{{"eth0", netip.MustParsePrefix("192.0.2.7/24")}, {"docker0", netip.MustParsePrefix("198.51.100.1/24")}}
	for address, want := range map[string]Place{"192.0.2.7": Here, "192.0.2.8": Elsewhere, "198.51.100.1": Here, "198.51.100.2": Guest, "203.0.113.1": Elsewhere} {
		if got := placeAmong(links, netip.MustParseAddr(address)); got != want {
			t.Errorf("%s leads to %v", address, got)
		}
	}
	for _, address := range []string{"127.0.0.1", "127.8.9.1", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1"} {
		if PlaceOf(netip.MustParseAddr(address)) != Here {
			t.Errorf("%s leads elsewhere", address)
		}
	}
}

func TestWhichOwnPortsAreAllowed(t *testing.T) {
	ports, _ := hosts.ParsePorts([]string{"5432", "8000-8002", "localhost:6379"})
	listed, _ := hosts.ParseList([]string{"127.0.0.1:11434", "203.0.113.1:443"})
	r := &Reach{Open: true, Hosts: listed, Ports: ports}
	for port, want := range map[uint16]bool{5432: true, 8001: true, 6379: true, 11434: true, 8003: false, 443: false} {
		if r.AllowsOwn(port) != want {
			t.Errorf("%d is allowed: %t", port, !want)
		}
	}
	for _, item := range []string{"0", "70000", "90-80", "db.example:5432", "postgres"} {
		if _, err := hosts.ParsePorts([]string{item}); err == nil {
			t.Errorf("%s is a port", item)
		}
	}
}
