package hosts

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Ports are ranges of them, each with its first and its last.
type Ports [][2]uint16

var allPorts = [2]uint16{1, math.MaxUint16}

// AllPorts leaves none out.
func AllPorts() Ports { return Ports{allPorts} }

// ParsePorts reads items such as 5432, localhost:5432, 8000-8099 and all.
func ParsePorts(items []string) (ports Ports, err error) {
	for _, item := range items {
		if strings.EqualFold(item, "all") {
			ports = append(ports, allPorts)
			continue
		}
		numbers := strings.TrimPrefix(item, ":")
		if h, err := Parse(item); err == nil && h.Loopback() {
			numbers = h.Port
		}
		from, to, isRange := strings.Cut(numbers, "-")
		if !isRange {
			to = from
		}
		first, last := portNumber(from), portNumber(to)
		if first == 0 || last < first {
			return nil, fmt.Errorf("%q is no port of this machine; write one such as 5432 or 8000-8099, or all", item)
		}
		ports = append(ports, [2]uint16{first, last})
	}
	return ports, nil
}

// portNumber is 0 for what is none.
func portNumber(digits string) uint16 {
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(number)
}

// Has reports whether a port is among them.
func (p Ports) Has(port uint16) bool {
	return slices.ContainsFunc(p, func(r [2]uint16) bool { return r[0] <= port && port <= r[1] })
}

// All reports whether they leave none out.
func (p Ports) All() bool { return slices.Contains(p, allPorts) }

// Local is a port of the machine's loopback.
func Local(port uint16) Host { return Host{Name: "localhost", Port: strconv.Itoa(int(port))} }

// Number is the host's port, or 0 if it stands for any.
func (h Host) Number() uint16 { return portNumber(h.Port) }
