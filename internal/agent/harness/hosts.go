package harness

import "github.com/conductor/conductor/internal/base/hosts"

// hostsOf returns the hosts of the URLs that the user has set or, if there are none, the usual ones on the port of HTTPS.
func hostsOf(urls []string, usual ...string) (list hosts.List) {
	for _, url := range urls {
		if host, valid := hosts.OfURL(url); valid {
			list = append(list, host)
		}
	}
	if list != nil {
		return list
	}
	for _, name := range usual {
		list = append(list, hosts.Host{Name: name, Port: "443"})
	}
	return list
}
