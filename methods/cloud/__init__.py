"""Li Deyi's cloud model, as Luo, Guo & Zhang use it to grade digital images."""
