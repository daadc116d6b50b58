package tui

import _ "earshot/internal/seeded"
