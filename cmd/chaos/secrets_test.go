package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
)

// leaky is a service for scripts: leaky PORT DEPENDENCY ARG... It prints, sends and answers with secrets, each of
// which holds "s3cret". Without a port it only prints.
func leaky() {
	port, dependency := os.Args[1], os.Args[2]
	fmt.Printf("started with %q\ndb is %s, or %s\n", os.Args, os.Getenv("DB"), os.Getenv("JDBC"))
	if port == "" {
		return
	}
	err := http.ListenAndServe("127.0.0.1:"+port, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/done?code=1&token=s3cret-location")
		status := "signed in"
		if dependency != "" && !callWithSecrets(dependency) {
			status = "signed in as a guest"
		}
		fmt.Fprintf(w, `{"access_token": "sk_live_s3cret-%s", "status": %q}`, strings.ReplaceAll(status, " ", "-"), status)
	}))
	fmt.Println(err)
	os.Exit(1)
}

func callWithSecrets(dependency string) bool {
	query := strings.Join(strings.Fields("key sid pwd csrf accesskey auth[token] user%5Bpassword%5D"), "=s3cret-query&") + "=s3cret-query"
	request, err := http.NewRequest(http.MethodGet, dependency+"/?"+query, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Authentication", "s3cret-authentication")
	request.Header.Set("Referer", "https://shop.test/reset?token=s3cret-referer")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		fmt.Println(err)
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}
