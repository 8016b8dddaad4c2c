pack: pack

