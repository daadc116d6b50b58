package tmuxctl

import (
	"context"
	"os"
)

// A Banner is what the program of an overview pane says at the start of the status line.
// A click on it goes to that pane.
type Banner struct {
	// Alert stands out, in place of the pane's title. Its end is cut off in a narrow terminal.
	Alert string
	// Busy and Pending follow, in the colours of [MarkBusy] and [MarkPending].
	Busy, Pending string
}

// SetBanner sets the banner of the pane that this process runs in. It goes when the process ends.
func SetBanner(ctx context.Context, banner Banner) {
	tellOwnServer(ctx, setOptions(command{"-p", "-t", os.Getenv("TMUX_PANE")},
		alertOption, literal(banner.Alert),
		busyOption, literal(banner.Busy),
		pendingOption, literal(banner.Pending))...)
}

// bannerFormat shows the banner of a window, if it has one.
func bannerFormat() string {
	style := func(coloured, plain string) string { return when(colourOption, coloured, plain) }
	part := func(option, coloured string) string {
		return when(option, style(coloured, "#[default]")+" "+valueOf(option), "")
	}
	alertText := when(atLeast(160), shortened(alertOption, 60), shortened(alertOption, 34))
	alert := style(alertStyle, "#[bold reverse]") + " " + alertText + " "
	title := "#[bold reverse] " + valueOf(titleOption) + " "
	live := when(alertOption, alert, title) + part(busyOption, busyStyle) + part(pendingOption, pendingStyle)
	banner := "#[range=window|#{window_index}]" + when("pane_dead", title, live) + "#[norange default]" + when(bannerLeftOption, " #[dim]│#[default]", "")
	return "#{P:" + when(overviewOption, banner, "") + "}"
}
