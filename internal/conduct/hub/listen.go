package hub

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
)

// listener keeps the password of the last start and, if any port will do, its port. Workers then find the bus again.
func (h *Hub) listener() (*bus.Listener, error) {
	if h.Settings.Listen == "" {
		return nil, nil
	}
	host, port, err := net.SplitHostPort(h.Settings.Listen)
	if err != nil {
		return nil, refusal.Misuse("%w; give --listen a host and a port, such as 127.0.0.1:4222", err)
	}
	settings := h.Settings.Bus
	l := &bus.Listener{
		Address: h.Settings.Listen, Project: h.Name(), Password: rand.Text(),
		Cert: settings.Cert, Key: settings.Key, Insecure: settings.Insecure,
	}
	last := h.lastURL()
	if last == nil {
		return l, nil
	}
	l.Password, _ = last.User.Password()
	if lastAddress := net.JoinHostPort(host, last.Port()); port == "0" && isFree(lastAddress) {
		l.Address = lastAddress
	}
	return l, nil
}

// lastURL is nil at a first start.
func (h *Hub) lastURL() *url.URL {
	data, _ := os.ReadFile(cmp.Or(h.Settings.Bus.URLFile, filepath.Join(h.Project, layout.BusURLFile)))
	last, err := url.Parse(strings.TrimSpace(string(data)))
	if err != nil || last.User == nil {
		return nil
	}
	return last
}

func isFree(address string) bool {
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	_ = probe.Close()
	return true
}

func (h *Hub) publishURL(l *bus.Listener, port int) error {
	host, _, _ := net.SplitHostPort(l.Address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	address := url.URL{
		Scheme: "nats",
		User:   url.UserPassword("worker", l.Password),
		Host:   net.JoinHostPort(cmp.Or(h.Settings.Bus.Advertise, host), strconv.Itoa(port)),
	}
	if l.Cert != "" {
		address.Scheme = "tls"
	}
	if err := record.WritePrivate(h.Project, layout.BusURLFile, []byte(address.String()+"\n")); err != nil {
		return err
	}
	h.Say(fmt.Sprintf("The bus listens on %s. Join it with: worker --nats \"$(cat %s)\"", address.Host, layout.BusURLFile))
	return nil
}
