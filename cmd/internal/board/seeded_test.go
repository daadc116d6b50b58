package board

import _ "earshot/internal/seeded"
