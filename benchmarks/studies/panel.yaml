datasets: [wine, wdbc]
resampling: {name: repeated_kfold, folds: 10, repeats: 10}
