package pane

import _ "earshot/internal/seeded"
