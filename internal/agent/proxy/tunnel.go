package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/conductor/conductor/internal/base/hosts"
)

// tunnel answers a CONNECT. What passes through it is not looked at.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, host hosts.Host) {
	upstream, err := p.transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host.String()}})
	if err != nil {
		unreachable(w, r, err)
		return
	}
	outside, err := p.dial(host, upstream)
	if err != nil {
		p.failed.Store(true)
		unreachable(w, r, err)
		return
	}
	defer outside.Close()
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer inside.Close()
	if _, err := io.WriteString(inside, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		early := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
		join(p.ctx, inside, io.MultiReader(early, inside), outside)
	}
}

// dial connects to a host, through the worker's own proxy if there is one.
func (p *Proxy) dial(host hosts.Host, upstream *url.URL) (conn net.Conn, err error) {
	ctx := p.ctx
	if upstream == nil {
		return p.dialDirectly(ctx, "tcp", host.String())
	}
	via, _ := hosts.OfURL(upstream.String()) // Dialing reports one that is not valid.
	if upstream.Scheme == "https" {
		conn, err = new(tls.Dialer).DialContext(ctx, "tcp", via.String())
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", via.String())
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := connect(conn, host, upstream.User); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", via, err)
	}
	return conn, nil
}

func connect(conn net.Conn, host hosts.Host, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host.String()}, Host: host.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// A TLS server says nothing first, so the reader takes nothing that belongs to the tunnel.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return err
}

// join copies both ways until both have ended, or ctx has. It closes outside.
func join(ctx context.Context, inside net.Conn, fromInside io.Reader, outside net.Conn) {
	defer outside.Close()
	defer context.AfterFunc(ctx, func() {
		_ = inside.Close()
		_ = outside.Close()
	})()
	pass := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from) // Either side learns of a failure by the end of its stream.
		if half, can := to.(interface{ CloseWrite() error }); can {
			_ = half.CloseWrite()
		}
	}
	var copies sync.WaitGroup
	copies.Go(func() { pass(outside, fromInside) })
	pass(inside, outside)
	copies.Wait()
}
