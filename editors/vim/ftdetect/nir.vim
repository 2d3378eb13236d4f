autocmd BufRead,BufNewFile *.nir setfiletype nir
