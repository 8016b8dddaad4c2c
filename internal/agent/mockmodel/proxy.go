package mockmodel

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// Proxy takes the place of every host that a CLI calls by HTTPS. It passes nothing on.
type Proxy struct {
	// URL is for HTTPS_PROXY, and Authority the certificate that the CLI must trust.
	URL       string
	Authority []byte

	front, back *httptest.Server
}

// NewProxy listens on loopback, and has a handler answer for all hosts.
func NewProxy(handler http.Handler) (*Proxy, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	authority := newCertificate("mock authority")
	authority.IsCA = true
	authority.KeyUsage = x509.KeyUsageCertSign
	root, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	if err != nil {
		return nil, err
	}
	p := &Proxy{Authority: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root}), back: httptest.NewUnstartedServer(handler)}
	p.back.Config.ErrorLog = log.New(io.Discard, "", 0)
	p.back.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		leaf := newCertificate(hello.ServerName)
		leaf.DNSNames = []string{hello.ServerName}
		signed, err := x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), key)
		return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
	}}
	p.back.StartTLS()
	p.front = httptest.NewServer(http.HandlerFunc(p.connect))
	p.URL = p.front.URL
	return p, nil
}

func newCertificate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.NotFound(w, r)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := net.Dial("tcp", p.back.Listener.Addr().String())
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	p.front.Close()
	p.back.CloseClientConnections()
	p.back.Close()
}
