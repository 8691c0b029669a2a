package cli

import (
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// barSteps is the resolution of a progress bar.
const barSteps = 1000

// bars holds the progress bars that are on screen, by stage.
type bars struct {
	mu      sync.Mutex
	screen  *mpb.Progress
	byStage map[string]*mpb.Bar
}

// progress shows the share of a stage that is done, if stderr is a terminal and --quiet is not
// set. A stage's bar goes when its share reaches 1. It is safe for concurrent use.
func (a *app) progress(stage string, share float64) {
	b := &a.bars
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.screen == nil {
		file, ok := a.stderr.(*os.File)
		if a.quiet || !ok || !term.IsTerminal(int(file.Fd())) {
			return
		}
		b.screen, b.byStage = mpb.New(mpb.WithOutput(file), mpb.WithWidth(40)), map[string]*mpb.Bar{}
	}
	bar := b.byStage[stage]
	if bar == nil {
		bar = b.screen.AddBar(barSteps, mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(stage, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Percentage(decor.WCSyncSpace), decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpace)))
		b.byStage[stage] = bar
	}
	bar.SetCurrent(int64(share * barSteps))
}

// endProgress clears the bars from the screen. Call it before printing a result.
func (a *app) endProgress() {
	b := &a.bars
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.screen == nil {
		return
	}
	for _, bar := range b.byStage {
		bar.Abort(true)
	}
	b.screen.Wait()
	b.screen = nil
}
