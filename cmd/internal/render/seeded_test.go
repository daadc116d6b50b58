package render

import _ "earshot/internal/seeded"
