// Serve runs the mock model: serve ADDRESS COMMAND
package main

import (
	"log"
	"net/http"
	"os"
	"time"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give an address, and the shell command that the model asks for")
	}
	server := &http.Server{Addr: os.Args[1], Handler: &mockmodel.Model{Commands: os.Args[2:]}, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
