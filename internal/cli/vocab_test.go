package cli

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func TestVocabFetch(t *testing.T) {
	t.Setenv("CLAIMML_HOME", t.TempDir())
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	member, err := zipper.Create("$dxref.csv")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := member.Write([]byte("'ICD-9-CM CODE','CCS CATEGORY'\n'25010','50   '\n")); err != nil || zipper.Close() != nil {
		t.Fatal("cannot write the archive")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ccs.zip":
			_, _ = w.Write(archive.Bytes())
		case "/moved":
			http.Redirect(w, r, "/ccs.zip", http.StatusFound)
		case "/cut.zip":
			w.Header().Set("Content-Length", strconv.Itoa(archive.Len()))
			_, _ = w.Write(archive.Bytes()[:archive.Len()/2])
		case "/huge.zip":
			w.Header().Set("Content-Length", "9000000000")
		case "/page.zip":
			_, _ = w.Write([]byte("<!DOCTYPE html><p>Please sign in"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	for _, c := range []struct {
		name, path string
		status     int
		want       string
	}{
		{"ccs", "/ccs.zip", exitDone, "Added ccs: icd9cm to ccs (1)"},
		{"CCS", "/moved", exitDone, "Added ccs: "},
		{"ccs", "/gone.zip", exitFailed, "404 Not Found"},
		{"ccs", "/cut.zip", exitFailed, "unexpected EOF"},
		{"ccs", "/huge.zip", exitFailed, "larger than 256 MiB"},
		{"ccs", "/page.zip", exitFailed, "a web page"},
		{"ccsr", "/ccs.zip", exitFailed, "another table"},
		{"cpt", "/ccs.zip", exitUsage, "choose from ccs, "},
	} {
		var out bytes.Buffer
		status := Run(t.Context(), []string{"vocab", "fetch", c.name, "--url", server.URL + c.path}, &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) ||
			status == exitFailed && !strings.Contains(out.String(), "claimml vocab add") {
			t.Errorf("fetch %s from %s: status %d, %q; want %d, %q", c.name, c.path, status, &out, c.status, c.want)
		}
	}

	var out bytes.Buffer
	if Run(t.Context(), []string{"vocab", "search", "ccs:50"}, &out, &out); !strings.Contains(out.String(), "Selector: icd9cm:250") {
		t.Errorf("after the failed downloads, the kept table gives %q", &out)
	}
}
