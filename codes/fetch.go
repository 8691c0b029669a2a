package codes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/claimml/claimml/source/table"
)

const (
	// maxDownload is far above the largest publication, which has some 10 MB.
	maxDownload     = 256 << 20
	downloadTimeout = 15 * time.Minute
	ccsURL          = "https://hcup-us.ahrq.gov/toolssoftware/ccs/Single_Level_CCS_2015.zip"
)

// A Publication is a code table that its publisher offers for download.
type Publication struct {
	// Name is also that of the [Table] that is read from it.
	Name  string `json:"name"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Publications returns the tables that can be fetched.
func Publications() []Publication {
	const ahrq, cms = "https://hcup-us.ahrq.gov/toolssoftware/", "https://www.cms.gov/"
	return []Publication{
		{"ccs", "AHRQ CCS for ICD-9-CM, 2015", ccsURL},
		{"ccs-multi", "AHRQ multi-level CCS for ICD-9-CM, 2015", ahrq + "ccs/Multi_Level_CCS_2015.zip"},
		{"ccsr", "AHRQ CCSR for ICD-10-CM, v2026.1", ahrq + "ccsr/DXCCSR-v2026-1.zip"},
		{
			"icd9cm", "CMS ICD-9-CM diagnoses and procedures, version 32",
			cms + "medicare/coding/icd9providerdiagnosticcodes/downloads/icd-9-cm-v32-master-descriptions.zip",
		},
		{"icd10cm", "CMS ICD-10-CM, 2026", cms + "files/zip/2026-code-descriptions-tabular-order.zip"},
		{"icd10pcs", "CMS ICD-10-PCS, 2026", cms + "files/zip/2026-icd-10-pcs-order-file-long-and-abbreviated-titles.zip"},
		{"hcpcs", "CMS HCPCS Level II, October 2026", cms + "files/zip/october-2026-alpha-numeric-hcpcs-file.zip"},
		{
			"gem", "CMS General Equivalence Mappings for diagnoses, 2018",
			cms + "medicare/coding/icd10/downloads/2018-icd-10-cm-general-equivalence-mappings.zip",
		},
	}
}

// FindPublication returns the publication of that name, in any case and with any punctuation.
func FindPublication(name string) (Publication, error) {
	var names []string
	for _, p := range Publications() {
		if table.Fold(p.Name) == table.Fold(name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Publication{}, fmt.Errorf("there is no table %q to fetch: choose from %s", name, strings.Join(names, ", "))
}

// Fetch downloads the publication from its URL and reads it. It honours HTTPS_PROXY.
func (p Publication) Fetch(ctx context.Context) (Table, error) {
	t, err := p.fetch(ctx)
	if err != nil {
		return Table{}, fmt.Errorf("fetching %s: %w\nDownload %s in a browser, on any machine, and run claimml vocab add on the file",
			p.Name, err, p.URL)
	}
	return t, nil
}

func (p Publication) fetch(ctx context.Context) (Table, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL, nil)
	if err != nil {
		return Table{}, err
	}
	request.Header.Set("User-Agent", "claimml")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Table{}, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return Table{}, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return Table{}, errors.New("the server sent a web page in place of the file")
	case response.ContentLength > maxDownload:
		return Table{}, errTooLarge
	}
	folder, err := os.MkdirTemp("", "claimml-fetch-")
	if err != nil {
		return Table{}, err
	}
	defer os.RemoveAll(folder)
	name, _ := filepath.Localize(strings.TrimLeft(path.Base(response.Request.URL.Path), "./"))
	if filepath.Ext(name) == "" {
		name = p.Name + ".zip"
	}
	file := filepath.Join(folder, name)
	if err := save(file, response.Body); err != nil {
		return Table{}, err
	}
	t, err := ReadTable(ctx, file)
	switch {
	case err != nil:
		return Table{}, errors.New(strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
	case t.Name != p.Name:
		return Table{}, fmt.Errorf("the file is another table: %s", t.Contents())
	}
	return t, nil
}

var errTooLarge = fmt.Errorf("the file is larger than %d MiB", maxDownload>>20)

func save(path string, body io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(body, maxDownload+1))
	if size > maxDownload {
		err = errTooLarge
	}
	return errors.Join(err, file.Close())
}
