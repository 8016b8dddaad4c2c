package harness

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/hosts"
)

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

// baseURL matches the key in TOML, in JSON with or without comments, and on a command line.
var baseURL = regexp.MustCompile(`(?im)^[^#/\n]*?base_?url["']?\s*[=:]\s*["']?(https?://[^\s"',}]+)|"baseURL"\s*:\s*"(https?://[^"]+)"`)

// baseURLs finds the addresses of models in a CLI's arguments and in files of its state folder.
func (c *Call) baseURLs(inline string, files ...string) (urls []string) {
	settings := slices.Concat(c.Args, []string{inline})
	for _, file := range files {
		data, _ := os.ReadFile(c.State + "/" + file)
		settings = append(settings, string(data))
	}
	for _, match := range baseURL.FindAllStringSubmatch(strings.Join(settings, "\n"), -1) {
		urls = append(urls, cmp.Or(match[1], match[2]))
	}
	return urls
}

func vertexHosts(region string) []string {
	names := []string{"aiplatform.googleapis.com", "oauth2.googleapis.com"}
	if region != "" && region != "global" {
		names = append(names, region+"-aiplatform.googleapis.com")
	}
	return names
}

var googleVariables = []string{"GOOGLE_", "CLOUDSDK_"}

func isOn(value string) bool {
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}
